"""The network, in torch alone: spans, pair scores, the linking environment, actor and critic."""
