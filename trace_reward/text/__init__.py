"""What is written: numbers, units, words and expressions. Nothing here knows of answers or rewards."""
