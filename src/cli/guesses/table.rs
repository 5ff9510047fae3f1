//! Every spelling from another tracker that braid accepts, or has a tip for.
//!
//! A spelling is accepted only if its meaning is plain. None may lead to `delete`, `import`, `rotate` or `secret`, or
//! name a file with a flag that does not end in `-file`: a host's rules for those would not recognise it.

use Meaning::{Becomes, Instead, InsteadAlone, Tip};

/// What to do about a guess.
#[derive(Clone, Copy)]
pub(super) enum Meaning {
    /// Put these words in its place. `{}` stands for a flag's value, or for a command's last argument. `{,}` stands for
    /// each item of that in turn, if it is a list with commas. A word that is only `{}` is an argument.
    Becomes(&'static str),
    /// Run this other command, with the same arguments.
    Instead(&'static str),
    /// The same, unless there are other flags. Then give the tip.
    InsteadAlone(&'static str, &'static str),
    /// Refuse it, with this tip.
    Tip(&'static str),
}

/// The first words of a command line, and what they mean. The first row that fits is used.
pub(super) const COMMANDS: &[(&str, Meaning)] = &[
    ("activity", Becomes("log")),
    ("add", Becomes("create")),
    ("assign", Becomes("update --assignee={}")),
    ("children", Becomes("list --all --parent={}")),
    ("comment add", Becomes("comment")),
    ("comments add", Becomes("comment")),
    ("comments list", Becomes("show")),
    ("comments", Becomes("show")),
    ("complete", Becomes("close")),
    ("count", Tip("`braid stats` counts the strands")),
    ("dep rm", Becomes("dep remove")),
    ("done", Becomes("close")),
    ("duplicate", Tip("`braid dep add ID ORIGINAL -t duplicates` records it, and `braid close ID` ends it")),
    ("duplicates", Tip("`braid find WORDS` lists the strands that are like a title")),
    ("edit", Becomes("update")),
    ("epic", Tip("`braid stats` has each epic's progress, and `braid show ID` its children")),
    ("get", Becomes("show")),
    ("issue close", Becomes("close")),
    ("issue comment", Becomes("comment")),
    ("issue create", Becomes("create")),
    ("issue edit", Becomes("update")),
    ("issue list", Becomes("list")),
    ("issue reopen", Becomes("reopen")),
    ("issue view", Becomes("show")),
    ("issue", Tip("braid's commands need no `issue` before them; `braid --help` lists them")),
    ("label add", Becomes("update --add-label={,}")),
    ("label list-all", Becomes("labels")),
    ("label list", Becomes("labels")),
    ("label remove", Becomes("update --remove-label={,}")),
    ("label rm", Becomes("update --remove-label={,}")),
    ("label", Tip("`braid update ID --add-label LABEL` adds a label, and `braid labels` counts them")),
    ("link", Becomes("dep add")),
    ("ls", Becomes("list")),
    ("memories", Becomes("list --type=memory")),
    ("new", Becomes("create")),
    ("next", Tip("`braid claim` takes the next strand, and `braid ready` only lists them")),
    ("note", Becomes("update --append-notes={}")),
    ("onboard", Becomes("agents-info")),
    ("priority", Becomes("update --priority={}")),
    ("q", Becomes("create")),
    ("quickstart", Becomes("agents-info")),
    ("recall", Tip("`braid prime` shows the memories, and `braid find WORDS --type memory` searches them")),
    ("remove", Tip("`braid close ID` ends a strand, and `braid delete ID` removes it for good")),
    ("rm", Tip("`braid close ID` ends a strand, and `braid delete ID` removes it for good")),
    ("stale", Becomes("list --status=open,in_progress --updated-before=14d")),
    ("start", Becomes("claim")),
    ("status", Becomes("stats")),
    ("stuck", Becomes("list --stuck")),
    ("tag", Becomes("update --add-label={,}")),
    ("tree", Becomes("dep tree")),
    ("unclaim", Becomes("release")),
    ("version", Becomes("--version")),
    ("view", Becomes("show")),
];

const ANY: &[&str] = &[];
const WITH_FILTERS: &[&str] = &["list", "ready", "blocked", "search", "find", "log", "claim", "wait"];
const WITH_LIMIT: &[&str] = &["list", "ready", "blocked", "search", "find", "log", "history"];
const WITH_FIELDS: &[&str] = &["create", "update"];
/// In `gh`, these flags take lists. braid's own take one label, comma and all.
const GH_CREATE: &[&str] = &["issue create", "issue list"];
const GH_EDIT: &[&str] = &["edit", "issue edit"];

/// The commands that a flag is guessed on, its spellings, and what it means. The first row that fits is used.
///
/// A command's own flag is left alone, unless the row names the guess that the command was typed as. After `=` comes the
/// only value that a spelling is for: `{words}` is any that has a space, and `{list}` any that has a comma.
pub(super) const FLAGS: &[(&[&str], &str, Meaning)] = &[
    (ANY, "--format=json --output=json -o=json", Becomes("--json")),
    (ANY, "--format=text --format=table --no-daemon --no-color --no-pager", Becomes("")),
    (ANY, "--actor", Tip("the variable BRAID_AUTHOR sets the author")),
    (&["list", "issue list", "view", "issue view"], "--json={list}", Becomes("--json")),
    (WITH_LIMIT, "-n -L", Becomes("--limit={}")),
    // In `gh`, an issue is open until it is closed.
    (&["list"], "--state=open", Becomes("")),
    (&["issue list"], "-s=open", Becomes("")),
    (WITH_FILTERS, "--state=open", Becomes("--status=open,in_progress,blocked,deferred")),
    (WITH_FILTERS, "-s --state", Becomes("--status={}")),
    (WITH_FILTERS, "-a", Becomes("--assignee={}")),
    (WITH_FILTERS, "--mine", Becomes("--assignee=@me")),
    (WITH_FILTERS, "--no-assignee -u", Becomes("--unassigned")),
    (WITH_FILTERS, "--labels", Becomes("--label={,}")),
    (WITH_FILTERS, "--label-any", Becomes("--any-label={}")),
    (WITH_FILTERS, "--exclude-label", Becomes("--not-label={}")),
    (WITH_FILTERS, "--epic", Becomes("--parent={}")),
    (WITH_FILTERS, "--updated-after --since", Becomes("--updated-since={}")),
    (&["stale"], "--days -d", Becomes("--updated-before={}d")),
    (&["log"], "--author", Becomes("--by={}")),
    (&["list"], "-r", Becomes("--reverse")),
    (&["list"], "--closed", Becomes("--status=closed")),
    (&["list"], "--open", Becomes("")),
    (&["list"], "--ready", Instead("ready")),
    (&["list"], "--blocked", Instead("blocked")),
    (&["list"], "--author -A", Tip("`braid log --by NAME` lists what someone has done")),
    (&["list"], "--search -S --title --title-contains", Tip("`braid find WORDS` takes the same filters as `list`")),
    (&["list"], "--priority-min --priority-max", Tip("--priority takes a list, such as 0,1")),
    (&["list"], "--id", Tip("`braid show` takes several ids")),
    (&["list"], "--tree", Tip("`braid dep tree ID` shows a strand's descendants")),
    (&["show"], "--comments -c --children --long", Becomes("")),
    (GH_CREATE, "--label -l", Becomes("--label={,}")),
    (GH_EDIT, "--add-label", Becomes("--add-label={,}")),
    (GH_EDIT, "--remove-label", Becomes("--remove-label={,}")),
    (GH_EDIT, "-t={words}", Becomes("--title={}")),
    (&["issue create"], "-t", Becomes("{}")),
    (&["create"], "--title -t={words}", Becomes("{}")),
    (&["create"], "--labels", Becomes("--label={,}")),
    (&["create"], "--depends-on", Becomes("--blocked-by={}")),
    (&["create"], "--silent --quiet -q", Becomes("")),
    (&["create"], "--defer", Tip("create it, and then run `braid defer ID --until WHEN`")),
    (&["create"], "--external-ref", Tip("create it, and then run `braid update ID --external-ref REF`")),
    (&["create"], "--claim", Tip("create it, and then run `braid claim ID`")),
    (WITH_FIELDS, "--body -b --desc", Becomes("--description={}")),
    (WITH_FIELDS, "--body-file --desc-file", Becomes("--description-file={}")),
    (WITH_FIELDS, "-F", Tip("--description-file reads the description from a file")),
    (WITH_FIELDS, "--acceptance", Becomes("--acceptance-criteria={}")),
    (WITH_FIELDS, "--acceptance-file", Becomes("--acceptance-criteria-file={}")),
    (WITH_FIELDS, "-a", Becomes("--assignee={}")),
    (WITH_FIELDS, "--milestone -m", Tip("braid has no milestones; a label or a parent can stand for one")),
    (&["update"], "-s --state", Becomes("--status={}")),
    (&["update"], "--add-assignee", Becomes("--assignee={}")),
    (&["update"], "--add-labels", Becomes("--add-label={,}")),
    (&["update"], "--remove-labels", Becomes("--remove-label={,}")),
    (&["update"], "--label --labels -l --set-labels", Tip("say which way: --add-label or --remove-label")),
    (&["update"], "--remove-assignee", Tip("--assignee \"\" leaves a strand with no assignee")),
    (&["update"], "--comment", Tip("`braid comment ID TEXT` adds a comment")),
    (&["update"], "--reason", Tip("`braid close ID --reason TEXT` closes a strand with a reason")),
    (&["update"], "--claim", InsteadAlone("claim", "run `braid claim ID`, and then `braid update` for the rest")),
    (&["close", "reopen"], "-r --comment -c --message -m", Becomes("--reason={}")),
    (&["close", "reopen"], "--comment-file --message-file", Becomes("--reason-file={}")),
    (&["close"], "-f", Becomes("--force")),
    (&["comment"], "--body -b --message -m --text", Becomes("{}")),
    (&["comment"], "--body-file --text-file", Becomes("--file={}")),
    (&["comment"], "-F -f", Tip("--file reads the comment from a file")),
    (&["dep add"], "--blocked-by --depends-on", Becomes("{}")),
    (&["dep", "dep add"], "--blocks", Tip("`braid dep add A B` makes A wait for B")),
];
