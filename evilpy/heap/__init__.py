"""The buffer and what lies in it: slots, blocks, tagged values, tables, the write door and the collector."""
