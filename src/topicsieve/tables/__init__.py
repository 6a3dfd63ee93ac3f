"""What tables are built from: top words, profiles, periods, masked quotes, and their export."""
