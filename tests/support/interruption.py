"""Breaks a training off, as Ctrl+C does."""

from deadpan.training.loop import Loop


def interrupt_once(monkeypatch, at_step):
    """Gives a list that is filled with the number of each step that is begun from now on."""
    step, begun = Loop._step, []

    def fragile(self, rows):
        begun.append(self.state.step)
        if len(begun) == at_step + 1:
            raise KeyboardInterrupt
        step(self, rows)

    monkeypatch.setattr(Loop, "_step", fragile)
    return begun
