#include "server/net/self_signed.h"

#include <errno.h>
#include <fcntl.h>
#include <gnutls/x509.h>
#include <string.h>
#include <unistd.h>

#include "common/file.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/random.h"

enum { VALID_FROM = 946684800 }; // The year 2000, so that a wrong clock here does no lasting harm.

// P-256, as browsers take no Ed25519.
static gnutls_x509_privkey_t make_key(void) {
    gnutls_x509_privkey_t key = NULL;
    unsigned curve = GNUTLS_CURVE_TO_BITS(GNUTLS_ECC_CURVE_SECP256R1);
    require(gnutls_x509_privkey_init(&key) == 0 &&
                gnutls_x509_privkey_generate(key, GNUTLS_PK_ECDSA, curve, 0) == 0,
            "GnuTLS cannot make a key");
    return key;
}

// It is no authority, so whoever trusts it trusts this server for nothing but its one name.
static gnutls_x509_crt_t make_certificate(gnutls_x509_privkey_t key) {
    uint8_t serial[16];
    random_fill(serial, sizeof serial);
    serial[0] = 1; // A serial number is positive, and has no leading zero.
    gnutls_x509_crt_t made = NULL;
    require(gnutls_x509_crt_init(&made) == 0 && gnutls_x509_crt_set_version(made, 3) == 0 &&
                gnutls_x509_crt_set_serial(made, serial, sizeof serial) == 0 &&
                gnutls_x509_crt_set_dn(made, "CN=" SELF_SIGNED_NAME, NULL) == 0 &&
                gnutls_x509_crt_set_subject_alt_name(made, GNUTLS_SAN_DNSNAME, SELF_SIGNED_NAME,
                                                     strlen(SELF_SIGNED_NAME),
                                                     GNUTLS_FSAN_SET) == 0 &&
                gnutls_x509_crt_set_activation_time(made, VALID_FROM) == 0 &&
                gnutls_x509_crt_set_expiration_time(made, (time_t)-1) == 0 &&
                gnutls_x509_crt_set_basic_constraints(made, false, -1) == 0 &&
                gnutls_x509_crt_set_key_purpose_oid(made, GNUTLS_KP_TLS_WWW_SERVER, false) == 0 &&
                gnutls_x509_crt_set_key(made, key) == 0 &&
                gnutls_x509_crt_sign2(made, made, key, GNUTLS_DIG_SHA256, 0) == 0,
            "GnuTLS cannot make a certificate");
    return made;
}

// The key is written last, so that a folder which has the key has its certificate too.
bool self_signed_write(const char *folder, const char *key, const char *certificate,
                       struct error *error) {
    struct tls_files files;
    self_signed_paths(folder, &files);
    return file_write_text(files.certificate, certificate, error) &&
           file_sync_folder(folder, error) && file_write_text(files.key, key, error) &&
           file_sync_folder(folder, error);
}

static bool make_files(const char *folder, const struct tls_files *files, struct error *error) {
    gnutls_x509_privkey_t key = make_key();
    gnutls_x509_crt_t certificate = make_certificate(key);
    gnutls_datum_t key_pem = {0}, certificate_pem = {0};
    require(gnutls_x509_privkey_export2_pkcs8(key, GNUTLS_X509_FMT_PEM, NULL, GNUTLS_PKCS_PLAIN,
                                              &key_pem) == 0 &&
                gnutls_x509_crt_export2(certificate, GNUTLS_X509_FMT_PEM, &certificate_pem) == 0,
            "GnuTLS cannot write PEM");
    bool made =
        self_signed_write(folder, (char *)key_pem.data, (char *)certificate_pem.data, error);
    if (made)
        log_info("wrote a new TLS key to %s", files->key);
    gnutls_free(certificate_pem.data);
    gnutls_free(key_pem.data);
    gnutls_x509_crt_deinit(certificate);
    gnutls_x509_privkey_deinit(key);
    return made;
}

void self_signed_paths(const char *folder, struct tls_files *files) {
    snprintf(files->certificate, sizeof files->certificate, "%s/tls.crt", folder);
    snprintf(files->key, sizeof files->key, "%s/tls.key", folder);
}

bool self_signed_load(struct tls_identity *identity, const char *folder, struct error *error) {
    struct tls_files files;
    self_signed_paths(folder, &files);
    bool missing = access(files.key, F_OK) != 0 && errno == ENOENT;
    return (!missing || make_files(folder, &files, error)) &&
           tls_identity_load(identity, &files, error);
}
