"""Reading and writing ARPA, the text format that other toolkits exchange models in."""
