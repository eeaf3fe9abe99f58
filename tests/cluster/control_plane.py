"""A real etcd, kube-apiserver and kube-controller-manager on loopback, and helm for them."""

import http.client
import json
import secrets
import ssl
import subprocess

from containers import TOOLS
from harness import ROOT, until
from standin.certificate import make_certificate

CHART = ROOT / "deploy/helm/adit"
IMAGES = ["--set", "coordinator.image=server:1,workers.image=worker:1"]
CONTROLLERS = "daemonset,statefulset,serviceaccount,garbagecollector"


def helm(*arguments, status=0, **options):
    result = subprocess.run(
        [TOOLS / "helm", *map(str, arguments)], capture_output=True, text=True, **options
    )
    assert result.returncode == status, result.stderr
    return result


class ControlPlane:
    def __init__(self, farm):
        self.folder, self.token = farm.folder, secrets.token_hex(16)
        self.identity = make_certificate(self.folder, "127.0.0.1", ca=True)
        self.trust = ssl.create_default_context(cafile=self.identity.cert_file)
        self.config = self.write_config()
        farm.start([TOOLS / "etcd", "--data-dir", self.folder / "etcd"])
        self.apiserver = farm.start(self.apiserver_command())
        until(self.is_ready, 300)
        farm.start([
            TOOLS / "kube-controller-manager", "--kubeconfig", self.config, "--secure-port=0",
            "--leader-elect=false", f"--controllers={CONTROLLERS}",
        ])  # fmt: skip

    def write_config(self):
        server = {"server": "https://127.0.0.1:6443"}
        server["certificate-authority"] = str(self.identity.cert_file)
        config = {
            "clusters": [{"name": "test", "cluster": server}],
            "users": [{"name": "test", "user": {"token": self.token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        (path := self.folder / "kubeconfig").touch(0o600)
        path.write_text(json.dumps(config))
        return path

    def apiserver_command(self):
        (users := self.folder / "users.csv").write_text(f"{self.token},test,1,system:masters\n")
        cert, key = self.identity.cert_file, self.identity.key_file
        return [
            TOOLS / "kube-apiserver", "--etcd-servers=http://127.0.0.1:2379",
            "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24",
            f"--tls-cert-file={cert}", f"--tls-private-key-file={key}",
            f"--token-auth-file={users}",
            f"--service-account-key-file={cert}", f"--service-account-signing-key-file={key}",
            "--service-account-issuer=test", "--watch-cache=false",
            "--disable-admission-plugins=TaintNodesByCondition",  # No kubelet makes a node ready.
        ]  # fmt: skip

    def exchange(self, method, path, body=None, kind="application/json"):
        connection = http.client.HTTPSConnection("127.0.0.1", 6443, context=self.trust, timeout=120)
        try:
            headers = {"Authorization": f"Bearer {self.token}", "Content-Type": kind}
            connection.request(method, path, body and json.dumps(body), headers)
            response = connection.getresponse()
            return response.status, response.read()
        finally:
            connection.close()

    def is_ready(self):
        assert self.apiserver.process.poll() is None, self.apiserver.log()
        try:
            return self.exchange("GET", "/readyz")[0] == 200
        except OSError:
            return False

    def call(self, *request):
        status, text = self.exchange(*request)
        assert status < 300, text
        return json.loads(text)

    def add_node(self, name, gpus):
        """Adds a node, with the labels and the taint that nodes with GPUs usually have."""
        node = {"metadata": {"name": name}}
        if gpus:
            labels = {"nvidia.com/gpu.present": "true", "nvidia.com/gpu.count": str(gpus)}
            node["metadata"]["labels"] = labels
            node["spec"] = {"taints": [{"key": "nvidia.com/gpu", "effect": "NoSchedule"}]}
        self.call("POST", "/api/v1/nodes", node)


class Release:
    """The chart, in a namespace of its own that admits only restricted pods."""

    def __init__(self, plane, name="adit"):
        self.plane, self.name, self.namespace = plane, name, f"test-{secrets.token_hex(4)}"
        self.path = f"/api/v1/namespaces/{self.namespace}"
        labels = {
            f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")
        }
        metadata = {"name": self.namespace, "labels": labels}
        plane.call("POST", "/api/v1/namespaces", {"metadata": metadata})
        until(lambda: self.list("serviceaccounts"))

    def helm(self, *arguments, **options):
        env = {"HOME": self.plane.folder, "KUBECONFIG": self.plane.config}
        return helm("--namespace", self.namespace, *arguments, env=env, **options)

    def apply(self, **values):
        """Returns the notes. Helm applies on the server's side, which refuses unknown fields."""
        arguments = ["upgrade", "--install", "--server-side=true", self.name, CHART, *IMAGES]
        result = self.helm(*arguments, "--values=-", input=json.dumps(values))
        assert not result.stderr
        return result.stdout

    def get(self, path):
        return self.plane.call("GET", f"{self.path}/{path}")

    def list(self, kind):
        return self.get(kind)["items"]

    def add_secret(self, name, files):
        secret = {"metadata": {"name": name}, "stringData": files}
        self.plane.call("POST", f"{self.path}/secrets", secret)

    def pods(self, component):
        return self.list(f"pods?labelSelector=app.kubernetes.io/component%3D{component}")

    def coordinator(self, other_than=None):
        """Waits until the coordinator's pod has been made and admitted, and returns it."""
        old = other_than and other_than["metadata"]["uid"]
        return until(lambda: [p for p in self.pods("coordinator") if p["metadata"]["uid"] != old])[
            0
        ]

    def workers(self, *nodes):
        """Waits until the workers' pods are on exactly these nodes, and returns them by node."""

        def placed():
            pods = self.pods("worker")
            return sorted(map(node_of, pods)) == sorted(nodes) and {node_of(p): p for p in pods}

        return until(placed)


def node_of(pod):
    """No scheduler runs, but a DaemonSet's pod has an affinity for its one node."""
    affinity = pod["spec"]["affinity"]["nodeAffinity"]
    terms = affinity["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"]
    return terms[0]["matchFields"][0]["values"][0]
