"""Jobs that leave a channel as several, and copies that come together again."""
