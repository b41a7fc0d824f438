"""The colours that charts, the diagram and the replay share."""

INK = "#1c2733"
MUTED = "#5b6876"
FAINT = "#dfe4e9"
ACCENT = "#c2410c"
SERIES = ("#1d6fb8", "#c2410c", "#0f8a6b", "#8456b5", "#a87b00", "#5b6876")
