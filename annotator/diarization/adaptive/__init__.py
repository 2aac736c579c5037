"""The adaptive spatial diarizer, which learns each speaker's seat from the recording itself.

spatial_diarizer.py runs the steps, in this order:

    sound                       the channels, lined up
    sampling, outages, delay    the first pass: a sample of moments, and the channels' faults
    features, transfer          each moment's direction and voice
    clustering                  who each moment belongs to, by k-means and then by merging groups
                                (with affinity, merge_model and swaps)
    speaker_models              each speaker's seat over time, level and voice
    evidence, activity          the second pass: each speaker's probability in every frame
    ordering                    which speaker is listed first
"""
