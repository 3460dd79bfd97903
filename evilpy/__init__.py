"""See and edit Ruby's memory."""
