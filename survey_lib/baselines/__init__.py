"""The methods that DRAL is compared with."""
