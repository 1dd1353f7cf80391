"""Whether a branch's commits are in the default branch, by each way that they can get there."""

import pytest

from runside.work.landing import commits_landed, default_branch
from tests.support.home import WINDOWS

BODY = "".join(f"line number {number} of the cart\n" for number in range(30))
ODD = "odd [name].py" if WINDOWS else "odd [name]*.py"


class Shop:
    """A repository with a branch of two commits, and a default branch that has moved on."""

    def __init__(self, home):
        self.home, self.repo = home, home.repository()
        self.commit(self.repo, "cart.py", BODY)
        self.tree = home.worktree(self.repo, "wt/fix", "fix")
        self.first = self.commit(self.tree, "cart.py", BODY + "total = sum(prices)\n")
        self.head = self.commit(self.tree, ODD, "rate = tax_rate(country)\n")
        self.commit(self.repo, "cart.py", "import decimal\n" + BODY)

    def commit(self, folder, name, text):
        self.home.write(folder / name, text)
        return self.home.commit(folder, f"Change {name}")

    def git(self, *args):
        return self.home.git(self.repo, *args)

    def squash(self):
        self.git("merge", "--squash", "fix")
        self.git("commit", "-m", "Fix the total (#12)")

    @property
    def landed(self):
        return commits_landed(str(self.repo), self.head, default_branch(str(self.repo)))


@pytest.fixture
def shop(home):
    return Shop(home)


@pytest.mark.parametrize(
    "land",
    [
        lambda shop: shop.git("merge", "--no-edit", "fix"),
        lambda shop: shop.git("cherry-pick", shop.first, shop.head),
        Shop.squash,
    ],
    ids=["merge", "cherry-pick", "squash"],
)
def test_work_stays_landed_after_later_edits_and_without_its_branch(shop, land):
    assert shop.landed == "no"
    land(shop)
    shop.commit(shop.repo, "cart.py", "All of it was rewritten.\n")
    shop.git("worktree", "remove", shop.tree)
    shop.git("branch", "-D", "fix")
    assert shop.landed == "yes"


def test_one_commit_of_two_is_partly(shop):
    shop.git("cherry-pick", shop.first)
    assert shop.landed == "partly"


def test_a_commit_after_the_squash_is_partly(shop):
    shop.squash()
    shop.head = shop.commit(shop.tree, "cart.py", BODY + "total = round(sum(prices), 2)\n")
    assert shop.landed == "partly"


def test_moving_a_line_after_the_squash_is_partly_until_that_lands_too(shop):
    shop.squash()
    shop.head = shop.commit(shop.tree, "cart.py", "total = sum(prices)\n" + BODY)
    assert shop.landed == "partly"
    shop.commit(shop.repo, "cart.py", "import decimal\ntotal = sum(prices)\n" + BODY)
    assert shop.landed == "yes"


def test_a_move_that_was_undone_need_not_land(shop):
    shop.commit(shop.tree, "cart.py", "total = sum(prices)\n" + BODY)
    shop.head = shop.commit(shop.tree, "cart.py", BODY + "total = sum(prices)\n")
    shop.squash()
    assert shop.landed == "yes"


@pytest.mark.posix("not run under Wine")
@pytest.mark.parametrize("text", [None, "rate = tax_rate(country)\n"], ids=["file", "line"])
def test_taking_something_back_after_the_squash_is_partly(shop, text):
    shop.commit(shop.tree, ODD, "rate = tax_rate(country)\nprint(secret_key, rate)\n")
    shop.squash()
    shop.home.git(shop.tree, "rm", "--", ODD)
    shop.head = shop.commit(shop.tree, ODD, text) if text else shop.home.commit(shop.tree, "Drop")
    assert shop.landed == "partly"
    shop.git("cherry-pick", shop.head)
    assert shop.landed == "yes"


def test_a_squash_of_a_branch_that_merged_the_default_branch(shop):
    shop.home.git(shop.tree, "merge", "--no-edit", "main")
    shop.head = shop.commit(shop.tree, ODD, "rate = vat_rate(country)\n")
    assert shop.landed == "no"
    shop.squash()
    assert shop.landed == "yes"


def test_a_small_change_is_not_found_in_an_unrelated_commit(shop):
    shop.home.git(shop.tree, "reset", "--hard", "HEAD~2")
    shop.head = shop.commit(shop.tree, "cart.py", BODY + "}\n")
    shop.commit(shop.repo, "cart.py", "function other() {\n}\n" + BODY)
    assert shop.landed == "no"


def test_the_default_branch_is_the_remotes_and_either_copy_counts(shop):
    shop.git("update-ref", "refs/remotes/origin/release", shop.head)
    assert (default_branch(str(shop.repo)).name, shop.landed) == ("main", "no")
    shop.git("branch", "release", "main")
    shop.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/release")
    assert (default_branch(str(shop.repo)).name, shop.landed) == ("release", "yes")
