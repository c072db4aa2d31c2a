groups:
  - name: erp
    library: APP
    ddl: [source.sql]
    capture: {sequence: AUD_SEQ}
    tables:
      - name: LOOSE
        columns:
          A: {lookup: {table: kinds, by: code}}
          B: {lookup: {table: kinds, by: name}}
          C: {lookup: {table: pairs, by: code}}
          D: {lookup: {table: kinds, by: weight}}
          E: {lookup: {table: absent, by: code}}
          F: {lookup: {table: kinds}}
      - name: NAMED
        exclude: [A]
        columns:
          A: {lookup: {table: plain, by: code}}
          B: {lookup: {table: plain, by: kode}}
          C: {lookup: {table: plain, by: {code: NONE}}}
          D: {lookup: {table: plain, by: {code: ID}}}
          E: {lookup: {table: plain, by: code, missing: skip}}
          F: {lookup: {table: kinds, by: code, site: lang}}
          G: {lookup: {table: kinds, by: code, where: {lang: english, code: x}}}
          H: {mask: hash, lookup: {table: plain, by: code}}
      - name: IDS
        columns:
          A: {lookup: {table: plain, by: code}}
          B: {lookup: {table: plain, by: code, missing: null}}
          C: {lookup: {table: plain, by: code}}
      - name: KEYED
        exclude: [C]
        columns:
          A: {lookup: {table: plain, by: code, missing: null}}
          B: {lookup: {table: kinds, by: {code: B, lang: E}}}
          D: {lookup: {table: kinds, by: {code: D, lang: C}}}
          F: {lookup: {table: kinds, by: {code: F, lang: G}}}
      - {name: TREE, target: trees, columns: {UP: {lookup: {table: trees, by: up}}}}
      - name: MARKS
        scope: owner = 'erp'
        stamps: {created: born, updated: changed}
        on_delete: {stamp: gone, set: {id: 0, active: false, state: lost, owner: x, twice: 0, absent: 1}}
      - {name: TICKS, constants: {active: 1}, on_delete: {stamp: gone, set: {active: 1}}}
      - {name: EMPTY, on_delete: {}}
      - {name: LOGGED, shape: history, stamps: {created: at}, columns: {A: {lookup: {table: plain, by: code}}}}
