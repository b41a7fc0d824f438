"""The SimPy engine. Start reading at channel.py."""
