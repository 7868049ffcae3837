"""Every architecture of the stock libraries, shrunk and run against the CPU."""
