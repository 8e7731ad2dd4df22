"""Recognizes text lines: the CTC recognizer first, then PP-OCR for low-confidence words and other scripts."""
