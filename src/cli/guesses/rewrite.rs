//! Puts a command line into braid's own words, by the [table](super::table).

use std::collections::VecDeque;

use clap::{Arg, Command};

use super::table::{COMMANDS, FLAGS, Meaning};

/// `gh` closes an issue with both a reason and a comment. In braid they make one reason.
const JOINED_FLAG: &str = "--reason=";

/// A command line in braid's own words.
pub(super) struct Rewritten {
    /// The words, with the program's name first. A guess that is not accepted is still among them.
    pub words: Vec<String>,
    /// What the table says of the first such guess.
    pub tip: Option<&'static str>,
}

/// A flag as it was typed.
struct TypedFlag<'a> {
    /// With its hyphens.
    name: &'a str,
    /// The value, if it is in the same word.
    joined_value: Option<&'a str>,
}

/// What the table says of a flag.
#[derive(Clone, Copy)]
struct FlagGuess {
    meaning: Meaning,
    /// Whether the row is for only some values of the flag, as with `--format=json`.
    is_for_value: bool,
}

/// A command line that is being rewritten.
struct Rewriter<'a> {
    root: &'a Command,
    /// The words that are still to be read.
    unread: VecDeque<&'a str>,
    /// The words of the command as they were typed, if they are a guess.
    guessed_command: Option<&'static str>,
    /// The words of braid's own command, such as `dep` and `add`.
    command: Vec<&'a str>,
    /// Each flag, with its value in the same word.
    flags: Vec<String>,
    arguments: Vec<String>,
    tip: Option<&'static str>,
    /// The command to run in place of this one if there are no other flags.
    other_command_if_alone: Option<(&'static str, &'a str)>,
}

/// Rewrites `words`, which start with the program's name. `root` must have been built.
pub(super) fn rewrite(root: &Command, words: &[&str]) -> Rewritten {
    let mut rewriter = Rewriter {
        root,
        unread: words.iter().skip(1).copied().collect(),
        guessed_command: None,
        command: Vec::new(),
        flags: Vec::new(),
        arguments: Vec::new(),
        tip: None,
        other_command_if_alone: None,
    };
    let has_changed = rewriter.read_all();

    let mut rewritten: Vec<String> = words.iter().map(|word| (*word).to_owned()).collect();
    if has_changed {
        rewritten.truncate(1);
        rewritten.extend(rewriter.command.iter().map(|word| (*word).to_owned()));
        rewritten.extend(rewriter.flags);
        if !rewriter.arguments.is_empty() {
            rewritten.push("--".to_owned());
            rewritten.extend(rewriter.arguments);
        }
    }
    Rewritten { words: rewritten, tip: rewriter.tip }
}

impl<'a> Rewriter<'a> {
    /// Reads the whole command line, and returns whether it had a guess that is accepted.
    fn read_all(&mut self) -> bool {
        let mut has_changed = false;
        while let Some(word) = self.unread.pop_front_if(|word| is_flag(word)) {
            has_changed |= self.read_flag(word);
        }

        let command_flags = self.read_command();
        while let Some(word) = self.unread.pop_front() {
            if word == "--" {
                self.arguments.extend(self.unread.drain(..).map(str::to_owned));
            } else if is_flag(word) {
                has_changed |= self.read_flag(word);
            } else {
                self.arguments.push(word.to_owned());
            }
        }

        for template in command_flags {
            self.add_command_flag(template);
        }
        self.switch_command_if_alone();
        has_changed || self.guessed_command.is_some()
    }

    /// Reads the command's words. Returns the flags that come with it if it is a guess.
    fn read_command(&mut self) -> Vec<&'static str> {
        let starts_with = |guess: &str| guess.split(' ').eq(self.unread.iter().copied().take(guess.split(' ').count()));
        match COMMANDS.iter().find(|(guess, _)| starts_with(guess)) {
            Some((guess, Meaning::Becomes(template))) => {
                self.unread.drain(..guess.split(' ').count());
                self.guessed_command = Some(guess);
                let (flags, command): (Vec<_>, Vec<_>) = template.split(' ').partition(|word| is_flag(word));
                self.command = command;
                return flags;
            }
            Some((_, Meaning::Tip(tip))) => self.tip = Some(tip),
            _ => {}
        }

        // A word that names no command goes into `command` too, so that the error is about that word.
        while self.definition().is_some_and(Command::has_subcommands)
            && let Some(word) = self.unread.pop_front_if(|word| !is_flag(word))
        {
            self.command.push(word);
        }
        Vec::new()
    }

    /// The definition of the command so far. `None` if braid has no such command.
    fn definition(&self) -> Option<&'a Command> {
        self.command.iter().try_fold(self.root, |parent, word| parent.find_subcommand(word))
    }

    /// Reads a flag and any value of it. Returns whether it is a guess that is accepted.
    fn read_flag(&mut self, word: &'a str) -> bool {
        let flag = TypedFlag::of(word);
        let own_flag = self.definition().and_then(|command| flag.find_in(command));
        let value = flag.joined_value.or(self.unread.front().copied());
        let guess = self.look_up(flag.name, value, own_flag.is_some());

        let takes_value = match guess {
            Some(FlagGuess { meaning: Meaning::Becomes(template), is_for_value }) => {
                is_for_value || template.contains('{')
            }
            _ => own_flag.is_some_and(|own_flag| own_flag.get_action().takes_values()),
        };
        let mut whole_flag = word.to_owned();
        if takes_value
            && flag.joined_value.is_none()
            && let Some(next_word) = self.unread.pop_front()
        {
            whole_flag = format!("{word}={next_word}");
        }

        let lacks_value = takes_value && value.is_none();
        let is_accepted = !lacks_value && guess.is_some_and(|guess| self.follow(guess.meaning, word, value));
        if !is_accepted {
            self.push_flag(whole_flag);
        }
        is_accepted
    }

    /// Does what the table says for the flag `word`. Returns whether that is to accept it.
    fn follow(&mut self, meaning: Meaning, word: &'a str, value: Option<&str>) -> bool {
        match meaning {
            Meaning::Becomes(template) => self.add(template, value),
            Meaning::Instead(command) => self.command = vec![command],
            Meaning::InsteadAlone(command, tip) => {
                self.other_command_if_alone = Some((command, word));
                self.tip = Some(tip);
            }
            Meaning::Tip(tip) => {
                self.tip.get_or_insert(tip);
                return false;
            }
        }
        true
    }

    /// What the table says of a flag on this command.
    fn look_up(&self, name: &str, value: Option<&str>, is_own_flag: bool) -> Option<FlagGuess> {
        let command = self.command.join(" ");
        for (commands, spellings, meaning) in FLAGS {
            let is_for_guess = self.guessed_command.is_some_and(|guess| commands.contains(&guess));
            let is_for_command = commands.is_empty() || commands.contains(&command.as_str());

            for spelling in spellings.split(' ') {
                let fits = match spelling.split_once('=') {
                    Some((flag, pattern)) => flag == name && value.is_some_and(|value| fits_pattern(value, pattern)),
                    None => spelling == name && (is_for_guess || !is_own_flag),
                };
                if fits && (is_for_guess || is_for_command) {
                    return Some(FlagGuess { meaning: *meaning, is_for_value: spelling.contains('=') });
                }
            }
        }
        None
    }

    /// Adds the word that `template` gives for a value. It is a flag or an argument, or there is none.
    fn add(&mut self, template: &str, value: Option<&str>) {
        let value = value.unwrap_or_default();
        if template == "{}" {
            self.arguments.push(value.to_owned());
        } else if template.contains("{,}") {
            self.flags.extend(value.split(',').map(|item| template.replace("{,}", item.trim())));
        } else if !template.is_empty() {
            self.push_flag(template.replace("{}", value));
        }
    }

    fn push_flag(&mut self, flag: String) {
        if let Some(text) = flag.strip_prefix(JOINED_FLAG)
            && let Some(earlier) = self.flags.iter_mut().find(|earlier| earlier.starts_with(JOINED_FLAG))
        {
            *earlier += &format!(": {text}");
            return;
        }
        self.flags.push(flag);
    }

    /// Adds a flag that comes with a guessed command. It takes the last argument, or else is only a default.
    fn add_command_flag(&mut self, template: &str) {
        if template.contains('{') {
            // With no argument left for it, a flag without its value gives the error that says so.
            match self.arguments.pop() {
                Some(last) => self.add(template, Some(&last)),
                None => self.flags.push(TypedFlag::of(template).name.to_owned()),
            }
            return;
        }

        let name = TypedFlag::of(template).name;
        if !self.flags.iter().any(|flag| TypedFlag::of(flag).name == name) {
            self.flags.push(template.to_owned());
        }
    }

    fn switch_command_if_alone(&mut self) {
        let Some((command, typed_flag)) = self.other_command_if_alone else {
            return;
        };
        let is_global = |flag: &String| TypedFlag::of(flag).find_in(self.root).is_some();
        if self.flags.iter().all(is_global) {
            self.command = vec![command];
            self.tip = None;
        } else {
            self.flags.push(typed_flag.to_owned());
        }
    }
}

impl<'a> TypedFlag<'a> {
    /// Splits `--limit=5`, `-n=5` or `-n5` into the flag and its value.
    fn of(word: &'a str) -> Self {
        let name_length = if word.starts_with("--") { word.find('=') } else { Some(word.ceil_char_boundary(2)) };
        let (name, rest) = word.split_at(name_length.unwrap_or(word.len()));
        Self { name, joined_value: (!rest.is_empty()).then(|| rest.strip_prefix('=').unwrap_or(rest)) }
    }

    fn find_in<'c>(&self, command: &'c Command) -> Option<&'c Arg> {
        command.get_arguments().find(|flag| match self.name.strip_prefix("--") {
            Some(long) => flag.get_long() == Some(long),
            None => flag.get_short() == self.name.chars().nth(1),
        })
    }
}

/// Whether a word is a flag. A lone hyphen stands for stdin.
fn is_flag(word: &str) -> bool {
    word.starts_with('-') && word.len() > 1
}

fn fits_pattern(value: &str, pattern: &str) -> bool {
    match pattern {
        "{words}" => value.trim().contains(' '),
        "{list}" => value.contains(','),
        _ => value.eq_ignore_ascii_case(pattern),
    }
}
