"""The Python face of the VM: evaluate Ruby, hold its objects, edit their bytes, and take it all back."""
