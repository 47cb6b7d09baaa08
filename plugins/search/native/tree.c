/* UCT and PUCT, as a guide.
 *
 * A node holds no state of the env. It stands for the moves made and the positions seen since the
 * root, and every simulation plays them again under new luck. So an edge has a child for each
 * outcome that has come up, and without chance it has one. */
#include "tree.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define PREFETCHED_LINES 4 /* the processor foresees the rest of a longer node */

/* Where a node is in its tree's `cells`. The root's place, 0, also stands for none. */
typedef uint32_t place;

/* A legal move. Both rules choose the one with the greatest `mean + urge * bonus`. */
struct edge {
    float mean; /* of the returns to the player who moves here */
    float bonus, prior;
    uint32_t action, visits;
    place child;
};

struct node {
    uint64_t key;
    place siblings[2]; /* an edge's children form a binary tree, by the bits of their keys */
    uint32_t visits, player;
    uint32_t edge_count, scored; /* the first `scored` edges have a mean and a bonus */
    struct edge edges[];
};

/* A move of the present simulation, and what was earned from it to the next or to the end. */
struct step {
    struct node *node;
    struct edge *edge;
    float earned[GUIDE_PLAYERS];
};

struct tree {
    const struct forest *forest;
    int64_t root;
    uint64_t random;
    float least, most; /* of the returns so far, which set the scale of exploration */
    uint32_t depth;
    place used;
    struct step *path;
    struct node *newest;
    uint64_t cells[];
};

static size_t node_cells(size_t edges)
{
    return (sizeof(struct node) + edges * sizeof(struct edge)) / sizeof(uint64_t);
}

static struct node *node_at(struct tree *tree, place at) { return (struct node *)&tree->cells[at]; }

/* SplitMix64. */
static uint64_t draw(struct tree *tree)
{
    uint64_t word = tree->random += 0x9e3779b97f4a7c15;
    word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
    word = (word ^ word >> 27) * 0x94d049bb133111eb;
    return word ^ word >> 31;
}

static struct node *add_node(struct tree *tree, const struct position *position)
{
    struct node *node = node_at(tree, tree->used);
    const uint8_t *legal = position->legal;
    uint32_t count = 0;
    for (int action = 0, actions = tree->forest->actions; action < actions; action++) {
        node->edges[count].action = action; /* kept only if legal, which saves a branch */
        count += !legal || legal[action];
    }
    if (!count) /* as a policy does when nothing is legal */
        node->edges[count++].action = 0;
    *node = (struct node){.key = position->key, .player = position->player, .edge_count = count};
    tree->used += node_cells(count);
    return tree->newest = node;
}

/* Where the path so far has led. */
static struct node *reach(struct tree *tree, const struct position *position)
{
    if (!tree->depth)
        return tree->used ? node_at(tree, 0) : add_node(tree, position);
    place *link = &tree->path[tree->depth - 1].edge->child;
    for (uint64_t bits = position->key; *link; bits >>= 1) {
        struct node *node = node_at(tree, *link);
        if (node->key == position->key)
            return node;
        link = &node->siblings[bits & 1];
    }
    *link = tree->used;
    return add_node(tree, position);
}

/* A step of a shuffle. The edge gets its mean and bonus at the end of this simulation. */
static struct edge *any_untried(struct tree *tree, struct node *node)
{
    const uint32_t untried = node->edge_count - node->scored;
    struct edge *next = &node->edges[node->scored++];
    struct edge *chosen = next + ((draw(tree) >> 32) * untried >> 32);
    const uint32_t action = chosen->action;
    chosen->action = next->action;
    *next = (struct edge){.action = action};
    return next;
}

static struct edge *best(const struct tree *tree, struct node *node)
{
    const float spread = tree->most > tree->least ? (tree->most - tree->least) / 2 : 1;
    const float urge = spread * tree->forest->urges[node->visits];
    float top = -INFINITY;
    uint32_t choice = 0;
    for (uint32_t i = 0; i < node->edge_count; i++) {
        float score = node->edges[i].mean + urge * node->edges[i].bonus;
        choice = score > top ? i : choice;
        top = score > top ? score : top;
    }
    return &node->edges[choice];
}

static void note_earned(struct tree *tree, const float *earned)
{
    for (int player = 0; tree->depth && player < GUIDE_PLAYERS; player++)
        tree->path[tree->depth - 1].earned[player] = earned[player];
}

/* Other trees take their turns while the env steps, which is time to fetch the next node. */
static void prefetch(struct tree *tree, place child)
{
    const char *next = (const char *)node_at(tree, child ? child : tree->used);
    for (int line = 0; line < PREFETCHED_LINES; line++)
        __builtin_prefetch(next + 64 * line);
}

static struct move move(struct tree *tree, const struct position *position, const float *earned)
{
    note_earned(tree, earned);
    struct node *node = reach(tree, position);
    const bool has_untried = node->scored < node->edge_count;
    if (has_untried && tree->forest->has_model)
        return (struct move){AWAITS_MODEL, true};
    struct edge *edge = has_untried ? any_untried(tree, node) : best(tree, node);
    tree->path[tree->depth++] = (struct step){node, edge, {0}};
    prefetch(tree, edge->child);
    return (struct move){edge->action, has_untried};
}

/* `returns` are what each player can expect after the path's end. */
static void back_up(struct tree *tree, float *returns)
{
    const struct forest *forest = tree->forest;
    for (const struct step *step = tree->path + tree->depth; step-- > tree->path;) {
        for (int player = 0; player < GUIDE_PLAYERS; player++)
            returns[player] = step->earned[player] + forest->discount * returns[player];
        struct edge *edge = step->edge;
        const float visits = ++edge->visits, gain = returns[step->node->player];
        edge->mean = visits == 1 ? gain : edge->mean + (gain - edge->mean) / visits;
        edge->bonus = forest->has_model ? edge->prior / (1 + visits) : 1 / sqrtf(visits);
        step->node->visits++;
    }
    const float gain = returns[node_at(tree, 0)->player];
    tree->least = gain < tree->least ? gain : tree->least;
    tree->most = gain > tree->most ? gain : tree->most;
}

static void finish(struct tree *tree, const float *earned)
{
    note_earned(tree, earned);
    back_up(tree, (float[GUIDE_PLAYERS]){0});
}

/* Until it is tried, a move is taken to be as good as its position. */
void tree_expand(struct tree *tree, const float *priors, float value)
{
    struct node *node = tree->newest;
    double sum = 0;
    for (uint32_t i = 0; i < node->edge_count; i++)
        sum += priors[node->edges[i].action];
    for (; node->scored < node->edge_count; node->scored++) {
        struct edge *edge = &node->edges[node->scored];
        const float prior = sum > 0 ? priors[edge->action] / sum : 1.0 / node->edge_count;
        *edge = (struct edge){value, prior, prior, edge->action, 0, 0};
    }
    float returns[GUIDE_PLAYERS] = {-value, -value};
    returns[node->player] = value;
    back_up(tree, returns);
}

static bool start(struct tree *tree, struct luck *luck)
{
    const struct forest *forest = tree->forest;
    const int32_t done = tree->used ? node_at(tree, 0)->visits : 0;
    if (forest->ended[tree->root] || done == forest->simulations)
        return false;
    if (forest->redrawn) {
        const size_t bytes = forest->record_bytes, own = tree->root * forest->simulations + done;
        memcpy(forest->roots + tree->root * bytes, forest->redrawn + own * bytes, bytes);
    }
    const uint64_t low = draw(tree), high = draw(tree); /* which differ, so not both are 0 */
    *luck = (struct luck){{low, low >> 32, high, high >> 32}, draw(tree)};
    tree->depth = 0;
    return true;
}

/* For the root and a node from each simulation, were every move legal. */
static size_t most_cells(const struct forest *forest)
{
    return (forest->simulations + 1) * node_cells(forest->actions);
}

/* After the cells there is room for a path through every node. */
EXPORTED size_t tree_bytes(const struct forest *forest)
{
    return sizeof(struct tree) + most_cells(forest) * sizeof(uint64_t) +
           (forest->simulations + 1) * sizeof(struct step);
}

static struct tree *open_tree(const struct guide *guide, int64_t root)
{
    const struct forest *forest = (const struct forest *)guide;
    struct tree *tree = malloc(tree_bytes(forest));
    if (!tree)
        return NULL;
    const float most = forest->has_winner ? 1 : -INFINITY;
    *tree = (struct tree){forest, root, forest->seeds[root], .least = -most, .most = most};
    tree->path = (struct step *)&tree->cells[most_cells(forest)];
    return tree;
}

static void close_tree(struct tree *tree)
{
    int64_t *visits = tree->forest->visits + tree->root * tree->forest->actions;
    const struct node *root = node_at(tree, 0);
    for (uint32_t i = 0; tree->used && i < root->scored; i++)
        visits[root->edges[i].action] = root->edges[i].visits;
    free(tree);
}

EXPORTED void forest_plant(struct forest *forest)
{
    forest->guide = (struct guide){open_tree, start, move, finish, close_tree};
}
