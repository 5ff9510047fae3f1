//! `braid offers` prints the tools that others offer to this node.

use braid_base::error::Result;
use braid_base::text::json_name;
use braid_share::Node;
use braid_share::ops::calls::{OfferView, tool_and_server};

use crate::cli::context::CommandContext;
use crate::cli::output::note;
use crate::cli::sharing::{first_line, open_node, receive_and_read};
use crate::cli::text;

pub fn run(context: &mut CommandContext) -> Result<()> {
    let offers = receive_and_read(Node::offers)?;
    if offers.is_empty() {
        for reason in open_node()?.reasons_for_no_offers()? {
            note(&reason);
        }
    }
    context.out.print(&offers, || text::table(offers.iter().map(offer_row)))
}

fn offer_row(offer: &OfferView) -> [String; 5] {
    [
        offer.capability.clone(),
        offer.from.clone(),
        tool_and_server(&offer.name, &offer.server),
        json_name(offer.mode),
        first_line(&offer.description),
    ]
}
