"""Statistics on dense, sparse and streamed matrices, shared by every method."""
