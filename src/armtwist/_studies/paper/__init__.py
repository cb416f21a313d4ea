"""Zuo's "Near Optimal Adversarial Attack on UCB Bandits", run again and carried to 10^18 rounds."""

from .reproduction import Reproduction, reproduce

__all__ = ["Reproduction", "reproduce"]
