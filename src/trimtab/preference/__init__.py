"""Learning a utility from "A or B?" answers.

Notation, shared by the modules:

y       : (n, m) objectives, minimised; one that aims at a target is its signed miss
latent  : (P, k) particles, standard normal under the prior
theta   : a family's parameters for all P particles, with the particles last
choice  : 0 for A, 1 for a tie, 2 for B
"""
