"""Language data and the tokenizer."""
