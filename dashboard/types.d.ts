// What the page reads of the API's answers, which /openapi.json describes in full.

type Child = Node | string | null | undefined | false | Child[];
type Tone = 'good' | 'warn' | 'bad' | 'quiet' | 'busy';
type Query = Record<string, string | number | null | undefined>;

/** What a page shows is all in its address, so that it can be linked to. */
interface Page<Data> {
    title: string;
    load(view: Record<string, string>, me: Me): Promise<Data>;
    render(data: Data, view: Record<string, string>, summary: Summary): Child;
}

/** Fetched for every page. */
interface Summary {
    me: Me;
    pool: Pool;
    alerts: Alert[];
}

interface Me {
    account: string | null;
    view: 'all' | 'account' | 'totals';
    standing: Standing | null;
}

interface Standing {
    chain: string;
    address: string | null;
    scheme: 'pplns' | 'proportional' | 'solo';
    fee: number;
    next_block_part: number | null;
    threshold: string | null;
    threshold_source: 'batch' | 'chain';
}

interface Column<Row> {
    title: string;
    cell(row: Row): Child;
    numeric?: boolean;
    minor?: boolean; // A phone leaves it out.
}

interface Rates {
    hashrate: number;
    hashrate_interval: {low: number; high: number | null};
    reported_hashrate: number;
    duty_cycle: number;
    idle: Record<string, number>;
    silent: number;
    mean_celsius: number | null;
    mean_watts: number | null;
    hashes_per_joule: number | null;
}

interface Pool extends Rates {
    algo: string;
    version: string;
    blocks: number;
    effort: number | null;
    luck: number | null;
    current_hashrate: number;
    jobs_running: number;
    workers_online: number;
    disk_trouble: string | null;
    upstream: Upstream | null;
}

interface Device extends Rates {
    name: string;
    host: string;
    account: string;
    device: string | null;
    online: boolean;
    ephemeral: boolean;
    gone: boolean;
    control: string;
    fault: string | null;
    current_hashrate: number;
    factoring: boolean;
    underperforming: boolean;
    celsius: number | null;
    watts: number | null;
    pci_address: string | null;
    uuid: string | null;
    memory_celsius: number | null;
    fan_percent: number | null;
    core_mhz: number | null;
    memory_mhz: number | null;
    inefficient: boolean;
    electricity_price: number | null;
    per_day: Energy;
    throttles: string[];
    shares: Record<string, number>;
    first_seen: string;
    last_seen: string;
}

type EnergyFigure = 'kwh' | 'cost' | 'coins' | 'revenue' | 'profit';

interface Energy extends Record<EnergyFigure, number | null> {
    partial: EnergyFigure[];
    unknown: string[];
}

interface EnergyRow extends Energy {
    by: string;
    account: string;
    host: string | null;
    worker: string | null;
    inefficient: number;
}

interface Basis {
    currency: string | null;
    chain: string;
    symbol: string;
    coin_price: number | null;
    fee: number;
}

interface EnergyReport {
    energy: EnergyRow[];
    total: Energy;
    basis: Basis;
    next: string | null;
}

interface Point extends Rates {
    time: string;
    shares: number;
}

interface Series {
    step_seconds: number;
    points: Point[];
}

interface Upstream {
    name: string;
    kind: string;
    state: string;
    since: string;
    cause: string | null;
    warning: string | null;
    mined: boolean;
    worthless: boolean;
    height?: number;
    difficulty?: string;
    job_age_seconds?: number;
}

/** An alert, or what will soon have one. */
interface Trouble {
    kind: string;
    subject: string;
    message: string;
    account?: string | null;
    workers?: number;
}

interface Alert extends Trouble {
    state: string;
    began: string;
    ended: string | null;
}

interface Share {
    share: string;
    upstream: string | null;
    time: string;
    job: string;
    difficulty: string;
    nonce: string;
}

interface Coin {
    chain: string;
    symbol: string;
    decimals: number;
}

interface Block {
    coin: Coin;
    block: string;
    time: string;
    chain: string;
    upstream: string;
    height: number;
    state: string;
    held: boolean;
    reason: string | null;
    chain_hash: string | null;
    worker: string | null;
    account: string | null;
    difficulty: string;
    effort: number;
    reward: string | null;
    reward_source: string | null;
}

interface Job {
    job: string;
    state: string;
    algo: string;
    stop: string;
    difficulty: string | null;
    count: string;
    searched: string;
    solution_count: number;
    next_digits: number | null;
    decline_count: number;
    created: string;
    ended: string | null;
}

interface Balance {
    coin: Coin;
    account: string;
    chain: string;
    address: string | null;
    due: string;
    paid: string;
    reserved: string;
    kept: string;
}

interface Payment {
    coin: Coin;
    payment: string;
    time: string;
    account: string | null;
    chain: string;
    address: string | null;
    amount: string;
    reference: string;
    state: string;
    reason: string | null;
}

interface Payout {
    coin: Coin;
    partial: boolean;
    time: string;
    chain: string;
    block: string;
    height: number;
    scheme: string;
    reward: string;
    account: string | null;
    amount: string;
    state: string;
    reference: string | null;
    root: string | null;
    leaves: number | null;
}

/** From chart.min.js. */
declare const Chart: any;
