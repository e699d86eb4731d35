"""Tables, labels and bags: reading, encoding and splitting them."""
