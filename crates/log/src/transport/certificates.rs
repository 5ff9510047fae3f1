//! Tells the user how to trust a certificate authority that the system does not, such as a cloud proxy's own.

use std::io;

use rustls::CertificateError;

/// Adds the next step to the error of a TLS handshake, if it failed for want of the certificate's authority.
pub(super) fn explain_untrusted_issuer(error: io::Error) -> io::Error {
    let tls_error = error.get_ref().and_then(|cause| cause.downcast_ref());
    if tls_error != Some(&rustls::Error::InvalidCertificate(CertificateError::UnknownIssuer)) {
        return error;
    }
    let message = format!("{error}; if you trust its authority, name that one's certificate in SSL_CERT_FILE");
    io::Error::new(error.kind(), message)
}
