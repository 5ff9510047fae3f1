//! The names that other people's tools go by in `braid mcp --shared`.

use std::collections::HashSet;

use braid_base::error::Result;

use super::directory::{Offered, Peer};
use super::store::Tx;

/// With the server's name, it must fit the 60 characters that the strictest host allows.
const LONGEST_ALIAS: usize = 54;

/// Gives each offer that has none the name `<person>__<tool>`, or if that is taken or too long, one with a part of its id.
pub fn name_tools(tx: &Tx<'_>) -> Result<()> {
    let offers = tx.all::<Offered>()?;
    let mut taken: HashSet<_> = offers.iter().filter_map(|offered| offered.alias.clone()).collect();
    for mut offered in offers {
        let Some(peer) = tx.get::<Peer>(offered.offer.signer)? else {
            tx.delete::<Offered>(&offered.manifest.id)?;
            continue;
        };
        match (peer.person, &offered.alias) {
            (Some(person), None) => {
                let tool = offered.manifest.name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
                let (plain, id) = (format!("{}__{tool}", stem(&person.name)), &offered.manifest.id["cap-".len()..]);
                let marked = |length: usize| format!("{plain:.0$}_{id:.length$}", LONGEST_ALIAS - length - 1);
                let mut choices = [plain.clone(), marked(6), marked(id.len())].into_iter();
                offered.alias = choices.find(|name| name.len() <= LONGEST_ALIAS && taken.insert(name.clone()));
            }
            (None, Some(_)) => offered.alias = None,
            _ => continue,
        }
        tx.put(&offered)?;
    }
    Ok(())
}

/// A person's name as hosts allow it at the start of a tool's. It has no `__`, so nobody can pass for another.
pub fn stem(name: &str) -> String {
    const LONGEST: usize = 20;
    let name = name.to_lowercase();
    let words = name.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').filter(|word| !word.is_empty());
    let plain = words.collect::<Vec<_>>().join("_");
    if name.is_ascii() && plain.len() <= LONGEST && plain.starts_with(char::is_alphabetic) {
        return plain;
    }
    let letters: String = plain.chars().filter(char::is_ascii_alphabetic).take(LONGEST - 7).collect();
    format!("{}_{:.6}", if letters.is_empty() { "contact" } else { &letters }, blake3::hash(name.as_bytes()).to_hex())
}
