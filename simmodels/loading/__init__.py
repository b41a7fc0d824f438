"""From a file or a dict to a valid model, and from that to its designs and variants."""
