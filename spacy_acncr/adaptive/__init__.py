"""Bunescu's resolver: mentions by rule, sieves, cluster pairs and greedy clustering."""
