"""From samples to features: one frame grid, MFCC, Hough F0, speech labels, added noise and rooms."""
