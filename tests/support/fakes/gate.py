"""A relay for tests of a worker's batches of curves."""

from waiting import until

from fakes.relay import Relay


class Gate(Relay):
    """Gives its own answer to each route that is in `shut`."""

    def __init__(self, server):
        super().__init__(server)
        self.shut = {}

    def answer(self, route, headers, body):
        if fault := self.shut.get(route):
            self.asked[route].append((None, body))
            return fault
        return super().answer(route, headers, body)

    def progress(self):
        return [body for _, body in self.asked["ecm/progress"]]

    def sees_progress(self):
        before = len(self.progress())
        return until(lambda: [body for body in self.progress()[before:] if body["done"]])[0]

    def sees_release(self, batch):
        until(lambda: any(one.get("release") and one["batch"] == batch for one in self.progress()))
