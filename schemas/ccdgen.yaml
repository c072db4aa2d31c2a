# yaml-language-server: $schema=../generator/config/ccdgen.schema.json
# An auto-parts retailer: one warehouse and many stores feed one web shop.
# After a change here run `go generate ./...`; after a change of DDL, `make snapshots` first.
version: 1
output: ../generated

groups:
  # One machine, so its MySQL tables have no site column.
  - name: warehouse
    library: WHSLIB
    ddl: [warehouse.sql, warehouse-ccd.sql]
    capture: {kind: liveaudit, library: CCDLIB, timestamp: AUD_TS, entry_type: AUD_ENTTYP}
    tables:
      - name: CDECFXREF
        target: mfr_line_xref
        columns:
          MFRCODE: mfr_code
          LINECODE: line_code

      - name: MFRMST
        target: manufacturer
        columns:
          MFRCODE: mfr_code
          MFNAME: name
          MFCTRY: country
          MFDUNS#: duns_no
          MFACTV: {target: active, flag: Y/N}
          MFADDT: {target: added_on, date: CYYMMDD}

      - name: LINMST
        target: product_line
        exclude: [LNBUYR]
        columns:
          LINECODE: line_code
          LNDESC: name
          LNCAT#: category_no
          LNDISC: trade_discount

      - name: ITMMST
        target: product
        filter: IMSTAT <> 'D'
        # The web shop's own products share the table and are never touched.
        constants: {owned_by: erp}
        scope: owned_by = 'erp'
        exclude: [IMCST$, IMAVG$, IMVND#, IMCHUS]
        columns:
          LINECODE: line_code
          ITEM#: part_no
          MFRCODE: mfr_code
          IMMFR#: mfr_part_no
          IMSTAT: status
          IMDESC: name
          IMDSES: name_es
          IMDSFR: name_fr
          IMLONG: description
          IMBRND: brand
          IMCAT#: category_no
          IMSUB#: subcategory_no
          IMTERM: part_type_id
          IMUPC#: gtin
          IMUOM: unit
          IMPKQT: pack_qty
          IMCSQT: case_qty
          IMPLQT: pallet_qty
          IMMINQ: min_order_qty
          IMCARQ: per_car_qty
          IMWGHT: weight_lb
          IMLENG: length_in
          IMWDTH: width_in
          IMHGHT: height_in
          IMCUBE: volume_cuft
          IMLST$: list_price
          IMJOB$: jobber_price
          IMMAP$: min_advertised_price
          IMCOR$: core_charge
          IMENV$: {target: eco_fee, blank: zero}
          IMTXCD: tax_code
          IMTAXF: {target: taxable, flag: Y/N}
          IMHAZF: {target: hazardous, flag: Y/N}
          IMUN#: {target: un_no, blank: "null"}
          IMHZCL: hazard_class
          IMP65F: {target: prop65, flag: Y/N}
          IMRTNF: {target: returnable, flag: Y/N}
          IMRMNF: {target: remanufactured, flag: Y/N}
          IMKITF: {target: kit, flag: 1/0}
          IMOVSF: {target: oversize, flag: Y/N}
          IMWEBF: {target: sold_online, flag: Y/N}
          IMWRMO: warranty_months
          IMWRMI: warranty_miles
          IMSHLF: shelf_life_months
          IMORIG: origin_country
          IMHTS#: tariff_no
          IMFRCL: freight_class
          IMPOPC: popularity
          IMLEAD: lead_days
          IMCOLR: color
          IMMATL: material
          IMPOSN: mount_position
          IMIMG#: image_id
          IMIMGH: image_hash
          IMINDT: {target: introduced_on, date: YYYYMMDD}
          IMDCDT: {target: discontinued_on, date: MMDDYY}
          IMPRDT: {target: priced_on, date: YYYYDDD}
          IMRVDT: reviewed_on
          IMCHDT: {target: changed_on, date: CYYMMDD}
          IMCHTM: {target: changed_at, time: HHMMSS}

      - name: ITMPRC
        target: product_price
        columns:
          LINECODE: line_code
          ITEM#: part_no
          PRLVL: price_level
          PRAMT$: price
          PRBRKQ: break_qty
          PREFDT: {target: starts_on, date: YYYYMMDD}
          PREXDT: {target: ends_on, date: YYYYMMDD}

      - name: WHSINV
        target: warehouse_stock
        columns:
          LINECODE: line_code
          ITEM#: part_no
          WIONHD: on_hand
          WIALOC: allocated
          WIONPO: on_order
          WIBIN#: bin
          WIDUDT: {target: next_due_on, date: CYYMMDD}
          WICHTS: changed_at

      - name: STRMST
        target: store
        columns:
          STORE#: store_no
          STCODE: short_code
          STNAME: name
          STADDR: street
          STCITY: city
          STSTAT: state
          STZIP: postal_code
          STPHN#: phone
          STLAT: latitude
          STLON: longitude
          ESPAÑOL: {target: speaks_spanish, flag: S/N}
          STOPDT: {target: opened_on, date: YYYYMMDD}

      - name: VEHMST
        target: vehicle
        columns:
          MAKE_NAME: make
          MODEL_NAME: model

      - name: ITMFIT
        target: fitment
        columns:
          VEHID: vehicle_id
          LINECODE: line_code
          ITEM#: part_no
          FTQTY: qty
          FTNOTE: note

      # Not in web.sql: the generator writes this table's DDL.
      - name: ITMSUP
        target: supersession
        columns:
          LINECODE: line_code
          ITEM#: part_no
          SUNLIN: new_line_code
          SUNITM#: new_part_no
          SUEFDT: {target: starts_on, date: YYDDD}
          SURESN: reason

  - name: store
    library: STRLIB
    ddl: [store.sql, store-ccd.sql]
    site_column: {name: store_no, type: INT}
    capture: {kind: liveaudit, library: CCDLIB, timestamp: AUD_TS, entry_type: AUD_ENTTYP, sequence: AUD_SEQ}
    tables:
      - name: STKBAL
        target: store_stock
        columns:
          LINECODE: line_code
          ITEM#: part_no
          SBONHD: on_hand
          SBRSVD: reserved
          SBONOR: on_order
          SBMINQ: reorder_point
          SBBIN#: bin
          SBSLDT: {target: last_sold_on, date: CYYMMDD}
          SBCHTS: changed_at

      - name: STKPRC
        target: store_price
        columns:
          LINECODE: line_code
          ITEM#: part_no
          SPAMT$: price
          SPSAL$: sale_price
          SPENDT: {target: sale_ends_on, date: MMDDYY}
          SPCLRF: {target: clearance, flag: Y/N}

      - name: CUSMST
        target: trade_account
        filter: CMTYPE IN ('G', 'F', 'D') AND (CMCLDT IS NULL OR NOT CMBAL$ = 0)
        exclude: [CMTAX#]
        columns:
          CUST#: customer_no
          CMACCT: account_code
          CMNAME: name
          CMCONT: contact
          CMCITY: city
          CMPHN#: {target: phone, blank: "null"}
          CMTYPE: account_type
          CMPLVL: price_level
          CMLIM$: credit_limit
          CMBAL$: balance
          CMHLDF: {target: on_hold, flag: Y/N}
          CMCLDT: closed_on

      - name: ORDHDR
        target: store_order
        exclude: [OHCLRK]
        columns:
          ORDER#: order_no
          CUST#: customer_no
          OHSTAT: status
          OHPO#: purchase_order
          OHDATE: {target: ordered_on, date: YYYYMMDD}
          OHTIME: {target: ordered_at, time: HHMMSS}
          OHTOT$: total
          OHTAX$: tax
          OHDLVF: {target: deliver, flag: Y/N}

      - name: ORDDTL
        target: store_order_line
        columns:
          ORDER#: order_no
          ODSEQ#: line_no
          LINECODE: line_code
          ITEM#: part_no
          ODQTY: qty
          ODPRC$: unit_price
          ODCOR$: {target: core_charge, blank: zero}
          ODNOTE: note

      - name: STRHRS
        target: store_hours
        columns:
          HRDEPT: department
          HRDAY#: weekday
          HROPEN: {target: opens_at, time: HHMM}
          HRCLOS: {target: closes_at, time: HHMM}
          HRCUTT: last_delivery_at

      # Not in web.sql: the generator writes this table's DDL, with the source's names.
      - name: DLVRUN
