//! Queries about this node's own capabilities and their servers.

use braid_system::sqlite::DatabaseError;

use super::error::StoreResult;
use super::transaction::Tx;
use crate::model::capability::Capability;
use crate::model::pin::{Discovery, Drift};
use crate::model::server::{Server, SignIn};

impl Tx<'_> {
    /// Every capability that is on offer.
    pub fn published_capabilities(&self) -> StoreResult<Vec<Capability>> {
        let mut capabilities = self.all::<Capability>()?;
        capabilities.retain(Capability::is_published);
        Ok(capabilities)
    }

    /// Every capability of one server.
    pub fn capabilities_of(&self, server_key: &str) -> StoreResult<Vec<Capability>> {
        let mut capabilities = self.all::<Capability>()?;
        capabilities.retain(|capability| capability.server_key == server_key);
        Ok(capabilities)
    }

    /// Those of one server's capabilities that are on offer.
    pub fn published_capabilities_of(&self, server_key: &str) -> StoreResult<Vec<Capability>> {
        let mut capabilities = self.capabilities_of(server_key)?;
        capabilities.retain(Capability::is_published);
        Ok(capabilities)
    }

    /// A capability's server. A server is stored as long as any of its capabilities is, so if it is missing the store
    /// is damaged.
    pub fn server_of(&self, capability: &Capability) -> StoreResult<Server> {
        match self.get(&capability.server_key)? {
            Some(server) => Ok(server),
            None => Err(DatabaseError::damaged(format!("{} has no server", capability.id)).into()),
        }
    }

    /// What the owner calls a server. For one that an earlier release stored, its oldest capability gives the name.
    pub fn name_of_server(&self, server: &Server) -> StoreResult<String> {
        if let Some(name) = &server.name {
            return Ok(name.clone());
        }
        let oldest = self.capabilities_of(&server.key())?.into_iter().next();
        Ok(oldest.map(|capability| capability.original_name).unwrap_or_default())
    }

    /// How a capability's tool differs from its pin in the server's latest discovery, if it does.
    pub fn known_drift(&self, capability: &Capability) -> StoreResult<Option<Drift>> {
        let discovery = self.get::<Discovery>(&capability.server_key)?;
        Ok(capability.drift_in(discovery.as_ref()))
    }

    /// Changes a server. This does nothing if the server has been removed.
    pub fn edit_server(&self, server_key: &str, edit: impl FnOnce(&mut Server)) -> StoreResult<()> {
        let Some(mut server) = self.get::<Server>(server_key)? else {
            return Ok(());
        };
        edit(&mut server);
        self.put(&server)
    }

    /// A server's tokens. `None` if it has none, or has been removed.
    pub fn sign_in_of(&self, server_key: &str) -> StoreResult<Option<SignIn>> {
        let server = self.get::<Server>(server_key)?;
        Ok(server.and_then(|server| server.sign_in))
    }

    /// Stores a server's tokens, or with `None` signs out.
    ///
    /// Either way the server is marked as needing a sign-in. So after a sign-out it takes no calls until the next
    /// sign-in.
    pub fn set_sign_in(&self, server_key: &str, sign_in: Option<SignIn>) -> StoreResult<()> {
        self.edit_server(server_key, |server| {
            server.sign_in = sign_in;
            server.asks_sign_in = true;
        })
    }
}
