"""Balances a pole with Stable-Baselines3's PPO."""

import stopwatch
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback, CheckpointCallback, EvalCallback
from stable_baselines3.common.env_util import make_vec_env


class Laps(BaseCallback):
    def _on_step(self) -> bool:
        return True

    def _on_rollout_start(self) -> None:
        stopwatch.lap("training")

    def _on_rollout_end(self) -> None:
        stopwatch.lap("rollout", self.model.n_steps * self.model.n_envs)

    def _on_training_end(self) -> None:
        stopwatch.lap("training")


env = make_vec_env("CartPole-v1", n_envs=2, seed=0)
model = PPO("MlpPolicy", env, n_steps=256, batch_size=128, n_epochs=4, seed=0)
callbacks = [
    EvalCallback(make_vec_env("CartPole-v1"), eval_freq=1024, n_eval_episodes=2),
    CheckpointCallback(save_freq=1024, save_path="checkpoints"),
    Laps(),
]
model.learn(total_timesteps=6144, callback=callbacks)
