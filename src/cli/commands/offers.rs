//! `braid offers` prints the tools that others offer to this node.

use braid_base::error::Result;
use braid_base::text::json_name;
use braid_share::Node;
use braid_share::ops::calls::OfferView;

use crate::cli::context::CommandContext;
use crate::cli::sharing::{first_line, receive_and_read};
use crate::cli::text;

pub fn run(context: &mut CommandContext) -> Result<()> {
    let offers = receive_and_read(Node::offers)?;
    context.out.print(&offers, || text::table(offers.iter().map(offer_row)))
}

fn offer_row(offer: &OfferView) -> [String; 5] {
    [
        offer.capability.clone(),
        offer.from.clone(),
        offer.name.clone(),
        json_name(offer.mode),
        first_line(&offer.description),
    ]
}
