"""Workers fetch each sample from a server that answers one request at a time, and slowly.

The fix is a local copy: more workers would only queue at the server.
"""

import http.client
import http.server
import multiprocessing
import os
import tempfile
import time

import rig
import torch
from torch import nn

OBJECTS, OBJECT_BYTES, BATCH_SIZE = 32, 4096, 4


class ObjectStore(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        time.sleep(0.01)  # The far side's disk and network.
        self.send_response(200)
        self.end_headers()
        self.wfile.write(os.urandom(OBJECT_BYTES))

    def log_message(self, *_):
        pass


class Bucket(torch.utils.data.Dataset):
    def __init__(self, address, length):
        self.address, self.length, self.mirror = address, length, None

    def download(self, key):
        connection = http.client.HTTPConnection(*self.address)
        connection.request("GET", f"/samples/{key}")
        blob = connection.getresponse().read()
        connection.close()
        return blob

    def copy_to(self, folder):
        for key in range(OBJECTS):
            with open(f"{folder}/{key}", "wb") as file:
                file.write(self.download(key))
        self.mirror = folder

    def __len__(self):
        return self.length

    def __getitem__(self, index):
        if self.mirror:
            with open(f"{self.mirror}/{index % OBJECTS}", "rb") as file:
                blob = file.read()
        else:
            blob = self.download(index % OBJECTS)
        return torch.frombuffer(bytearray(blob), dtype=torch.uint8) / 255


def train(loader):
    autoencoder = nn.Sequential(nn.Linear(OBJECT_BYTES, 16), nn.Linear(16, OBJECT_BYTES)).cuda()
    optimizer = torch.optim.SGD(autoencoder.parameters(), lr=0.01)
    watch = rig.Stopwatch()
    for x in loader:  # planted
        x = x.cuda()
        torch.cuda._sleep(15_000_000)
        optimizer.zero_grad()
        nn.functional.mse_loss(autoencoder(x), x).backward()
        optimizer.step()
        watch.lap()
    watch.report()


def main():
    args = rig.options(__doc__, steps=55)
    server = http.server.HTTPServer(("127.0.0.1", 0), ObjectStore)
    multiprocessing.get_context("fork").Process(target=server.serve_forever, daemon=True).start()
    bucket = Bucket(server.server_address, args.steps * BATCH_SIZE)
    with tempfile.TemporaryDirectory() as folder:
        if args.fix:
            bucket.copy_to(folder)
        train(torch.utils.data.DataLoader(bucket, BATCH_SIZE, num_workers=2))


if __name__ == "__main__":
    main()
