"""AWS's F2 cards, through the BARs that Linux offers in sysfs. They need no kernel driver."""

# As `lspci -nn` shows them. Amazon lends everyone its devices f000 to f0ff, so it takes the
# subsystem's ids as well to tell our images from a stranger's.
PCI_IDS = "1d0f:f0f6"
SUBSYSTEM_IDS = "fedc:4647"
