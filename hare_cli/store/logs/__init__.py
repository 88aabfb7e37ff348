"""What is known of each log's records: their lines, their times and their wordings. The text stays in the file."""
