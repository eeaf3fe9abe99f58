"""Throwaway TLS certificates."""

import base64
import datetime
import hashlib
import ipaddress
import secrets
from dataclasses import dataclass
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


@dataclass(frozen=True)
class Certificate:
    cert_file: Path
    key_file: Path
    pin: str

    @property
    def key_pin(self):
        """The hash of the public key, in the form that --pin takes."""
        key = x509.load_pem_x509_certificate(self.cert_file.read_bytes()).public_key()
        der = key.public_bytes(
            serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo
        )
        return "sha256//" + base64.b64encode(hashlib.sha256(der).digest()).decode()

    @property
    def tls_flags(self):
        return ["--tls-cert", self.cert_file, "--tls-key", self.key_file]


def make_certificate(folder, name="localhost", issuer=None, ca=False):
    key = ec.generate_private_key(ec.SECP256R1())
    # The label keeps apart the files, and the subjects, of certificates for the same name.
    label = secrets.token_hex(4)
    subject = x509.Name.from_rfc4514_string(f"CN={name},O={label}")
    signer, signer_key = subject, key
    if issuer:
        signer = x509.load_pem_x509_certificate(issuer.cert_file.read_bytes()).subject
        signer_key = serialization.load_pem_private_key(issuer.key_file.read_bytes(), None)
    try:
        alternative = x509.IPAddress(ipaddress.ip_address(name))
    except ValueError:
        alternative = x509.DNSName(name)
    certificate = (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(signer)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(datetime.datetime(1975, 1, 1))  # The dates that a real node uses.
        .not_valid_after(datetime.datetime(4096, 1, 1))
        .add_extension(x509.SubjectAlternativeName([alternative]), critical=False)
        .add_extension(x509.BasicConstraints(ca=ca, path_length=None), critical=True)
        .sign(signer_key, hashes.SHA256())
    )

    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    cert_file, key_file = folder / f"{label}-cert.pem", folder / f"{label}-key.pem"
    pem = serialization.Encoding.PEM
    cert_file.write_bytes(certificate.public_bytes(pem))
    key_file.touch(0o600)
    key_file.write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    return Certificate(cert_file, key_file, certificate.fingerprint(hashes.SHA256()).hex())
