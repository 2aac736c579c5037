"""The picture that goes with a recording: finding, placing, decoding and encoding it."""
