//! Certificates for the TLS tests, made with `openssl`.

use std::path::Path;
use std::process::Command;

use assert_cmd::assert::OutputAssertExt;

/// The `openssl req` options for a certificate that is signed by `ca.crt`, and is no authority itself.
pub const SIGNED_BY_CA: &str = "-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE";

/// The certificate files of two authorities.
pub struct Authorities {
    /// The authority that signed the server's certificate.
    pub issuer: String,
    /// An authority that signed nothing.
    pub unrelated: String,
}

/// Writes `NAME.key` and `NAME.crt` in `folder`, and returns the path of the certificate.
/// It is self-signed unless `options` say otherwise.
pub fn make_certificate(folder: &Path, name: &str, options: &str) -> String {
    let request = "req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256";
    let arguments = format!("{request} -subj /CN={name} -keyout {name}.key -out {name}.crt {options}");
    Command::new("openssl").args(arguments.split_whitespace()).current_dir(folder).assert().success();
    folder.join(format!("{name}.crt")).display().to_string()
}

/// Writes `server.key` and `server.crt` in `folder`. The certificate is valid for 127.0.0.1, and for no name.
pub fn make_server_certificate(folder: &Path) -> Authorities {
    let issuer = make_certificate(folder, "ca", "");
    let unrelated = make_certificate(folder, "other", "");
    make_certificate(folder, "server", &format!("{SIGNED_BY_CA} -addext subjectAltName=IP:127.0.0.1"));
    Authorities { issuer, unrelated }
}
