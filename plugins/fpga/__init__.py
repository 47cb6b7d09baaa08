"""The card: its design, its wire protocol, the host driver, and the `sim` device."""
