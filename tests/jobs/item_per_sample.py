"""A replay buffer's priorities are read back from the GPU one number at a time."""

import rig
import torch

BATCH_SIZE = 1024


class Agent:
    def __init__(self):
        self.q = torch.nn.Linear(16, 1).cuda()
        self.optimizer = torch.optim.Adam(self.q.parameters())
        self.states = torch.randn(BATCH_SIZE, 16, device="cuda")
        self.returns = torch.randn(BATCH_SIZE, device="cuda")
        self.priorities = [1.0] * BATCH_SIZE

    def learn(self):
        torch.cuda._sleep(10_000_000)
        errors = (self.q(self.states).squeeze(1) - self.returns).abs()
        self.optimizer.zero_grad()
        errors.mean().backward()
        self.optimizer.step()
        return errors.detach()

    def prioritise(self, errors):
        for index in range(BATCH_SIZE):
            self.priorities[index] = errors[index].item()  # planted

    def prioritise_at_once(self, errors):
        self.priorities = errors.tolist()


if __name__ == "__main__":
    args = rig.options(__doc__, steps=65)
    agent, watch = Agent(), rig.Stopwatch()
    update = agent.prioritise_at_once if args.fix else agent.prioritise
    for _ in range(args.steps):
        update(agent.learn())
        watch.lap()
    watch.report()
