"""Stands in for a kubelet: runs a stored pod's command, with its volumes, variables and probes."""

import base64
import contextlib
import http.client
import ssl

from containers import image
from control_plane import node_of
from harness import BIN


class Pod:
    def __init__(self, host, release, pod, programs=BIN):
        self.host, self.release, self.pod = host, release, pod
        (self.spec,) = pod["spec"]["containers"]
        for service in release.list("services"):
            host.names.append(f"{service['metadata']['name']}.{release.namespace}.svc")
        volumes = {volume["name"]: self.volume(volume) for volume in pod["spec"]["volumes"]}
        mounts = [
            (volumes[mount["name"]], mount["mountPath"], mount.get("readOnly", False))
            for mount in self.spec["volumeMounts"]
        ]
        env = {variable["name"]: self.value(variable) for variable in self.spec.get("env", [])}
        user = pod["spec"]["securityContext"]["runAsUser"]
        assert image(self.spec["image"].split(":")[0])["USER"] == f"{user}:{user}"
        command = self.spec["command"] + self.spec.get("args", [])
        self.container = host.run(command, user, mounts, env | {"FAKE_GPUS": "/none"}, programs)

    def value(self, variable):
        if "valueFrom" not in variable:
            return variable.get("value", "")
        assert variable["valueFrom"]["fieldRef"]["fieldPath"] == "spec.nodeName"
        return node_of(self.pod)

    def volume(self, volume):
        if claim := volume.get("persistentVolumeClaim"):
            stored = self.release.get(f"persistentvolumeclaims/{claim['claimName']}")
            return self.host.folder(stored["metadata"]["uid"])
        folder = self.host.folder(f"{self.pod['metadata']['uid']}/{volume['name']}")
        if source := volume.get("secret"):
            stored = self.release.get(f"secrets/{source['secretName']}")["data"]
            files = {key: base64.b64decode(text).decode() for key, text in stored.items()}
        elif source := volume.get("configMap"):
            files = self.release.get(f"configmaps/{source['name']}")["data"]
        else:
            assert "emptyDir" in volume
            return folder
        for item in source.get("items", [{"key": key, "path": key} for key in files]):
            (folder / item["path"]).write_text(files[item["key"]])
        return folder

    def port(self, name):
        return next(port["containerPort"] for port in self.spec["ports"] if port["name"] == name)

    def probe(self, kind):
        probe = self.spec[f"{kind}Probe"]
        if "exec" in probe:
            return self.container.exec(*probe["exec"]["command"]).returncode == 0
        address = "127.0.0.1", self.port(probe["httpGet"]["port"])
        if probe["httpGet"]["scheme"] == "HTTPS":  # A kubelet checks no certificate either.
            connection = http.client.HTTPSConnection(
                *address, context=ssl._create_unverified_context()
            )
        else:
            connection = http.client.HTTPConnection(*address)
        with contextlib.closing(connection), contextlib.suppress(OSError):
            connection.request("GET", probe["httpGet"]["path"])
            return connection.getresponse().status == 200
        return False

    def passes(self, *kinds):
        for kind in kinds:
            self.container.passes(lambda kind=kind: self.probe(kind))
        return self

    def ready(self):
        return self.passes("startup", "readiness", "liveness")
