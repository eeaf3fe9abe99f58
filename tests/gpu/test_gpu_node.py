"""A block on Debian's siad takes 2^35 hashes: seconds on a GPU. tests/gpu/run runs this."""

from harness import Farm, until
from headers import node_section, statement
from programs import needs_a_gpu
from real_nodes import Siad

pytestmark = needs_a_gpu


def test_siad_takes_the_gpus_blocks_and_pays_for_them(tmp_path):
    with Farm(tmp_path) as farm:
        node = Siad(farm)
        node.open_wallet()
        server = farm.pool(node_section("siad", node, force_authoring=True, confirmations=2))
        worker = farm.worker(server.url, "--devices", "0", "--algo", "sia", "--kernel", "scalar")
        until(lambda: node.consensus()["height"] >= 2, 600)
        worker.stop()
        block = server.block_reaches("final")
        assert (block["height"], block["chain_hash"]) == (1, block["hash"])
        assert int(block["nonce"], 16) % 1009 == 0
        assert until(lambda: statement(server))[-1] == ("default", 299999 * 10**24)
        assert "refused" not in server.log()
        server.audit()
        print(server.log())
        node.process.kill()
