"""Writing down what each speaker says, and laying an existing transcript onto the segments."""
