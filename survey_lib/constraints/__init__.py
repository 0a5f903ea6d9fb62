"""What an interview may ask, and what it aims at."""
