//! How a client proves that it holds a log's key: it signs the challenge in the relay's greeting.

use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};

use super::hex::Hex;
use super::messages::LogAddress;

/// The public half of a key. For the key that opens a log, that is the log's address.
pub fn address_of(key: &SigningKey) -> LogAddress {
    Hex(key.verifying_key().to_bytes())
}

/// The proof that opens this key's log, on the connection that was given this challenge.
pub fn prove(key: &SigningKey, challenge: Hex<32>) -> Hex<64> {
    let message = proof_message(challenge, address_of(key));
    Hex(key.sign(&message).to_bytes())
}

/// Whether `proof` is what [`prove`] gives for this challenge and this log's key.
pub fn is_valid_proof(proof: Hex<64>, challenge: Hex<32>, log: LogAddress) -> bool {
    is_signed_by(log, &proof_message(challenge, log), proof)
}

/// Whether `signature` is the Ed25519 signature of `message` by the owner of `public_key`.
pub fn is_signed_by(public_key: Hex<32>, message: &[u8], signature: Hex<64>) -> bool {
    let Ok(key) = VerifyingKey::from_bytes(&public_key.0) else {
        return false;
    };
    key.verify_strict(message, &Signature::from_bytes(&signature.0)).is_ok()
}

fn proof_message(challenge: Hex<32>, log: LogAddress) -> Vec<u8> {
    [b"braid 1 open".as_slice(), &challenge.0, &log.0].concat()
}
