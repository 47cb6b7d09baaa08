"""What real cards share, whatever link reaches them."""
