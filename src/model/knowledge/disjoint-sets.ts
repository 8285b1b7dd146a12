export class DisjointSets<Member> {
  private readonly parents = new Map<Member, Member>();

  rootOf(member: Member): Member {
    let root = member;
    for (let up = this.parents.get(root); up !== undefined; up = this.parents.get(root)) root = up;
    if (root !== member) this.parents.set(member, root);
    return root;
  }

  join(left: Member, right: Member): void {
    const [kept, joined] = [this.rootOf(left), this.rootOf(right)];
    if (kept !== joined) this.parents.set(joined, kept);
  }
}
